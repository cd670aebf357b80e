// The part of the validator's interface that `validate.js` uses. The package has no types of its own.
declare module "gltf-validator" {
  interface Issue {
    code: string;
    message: string;
    pointer?: string;
    severity: number;
  }
  interface Options {
    maxIssues: number;
    externalResourceFunction: (uri: string) => Promise<Uint8Array>;
  }
  export function validateBytes(bytes: Uint8Array, options: Options): Promise<{ issues: { messages: Issue[] } }>;
}
