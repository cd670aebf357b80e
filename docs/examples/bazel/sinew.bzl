"""Builds a sinew.toml with one action per job, each of which declares every file that it reads and writes."""

def _sinew_jobs(ctx):
    program = ctx.which(ctx.attr.program) if "/" not in ctx.attr.program else ctx.path(ctx.attr.program)
    if not program or not program.exists:
        fail("cannot find `{}`: put it on the PATH, or give its path as `program`".format(ctx.attr.program))
    ctx.watch(program)
    ctx.symlink(program, "sinew")

    manifest = ctx.path(ctx.attr.manifest)
    folder = manifest.dirname
    result = ctx.execute([program, "jobs", "--json", manifest.basename], working_directory = str(folder), timeout = 86400)
    listed = json.decode(result.stdout, default = {})
    if "jobs" not in listed:
        fail(result.stderr)

    # Outputs are named after what the inputs hold, so a change to any of these may change the list.
    for name in listed["folders"]:
        folder.get_child(name).readdir(watch = "yes")
    for name in {name: None for job in listed["jobs"] for name in job["inputs"]}:
        ctx.watch(folder.get_child(name))

    start = len(listed["output"]) + 1
    jobs = {
        job["name"]: [[_normal(name) for name in job["inputs"]], [_normal(name[start:]) for name in job["outputs"]]]
        for job in listed["jobs"]
    }
    ctx.file("BUILD", 'exports_files(["sinew"])\n')
    ctx.file("jobs.bzl", "JOBS = struct(jobs = {}, program = Label(':sinew'))\n".format(repr(jobs)))

def _normal(path):
    names = []
    for name in path.replace("\\", "/").split("/"):
        if name == ".." and not names:
            fail("`{}` is outside the manifest's package".format(path))
        elif name == "..":
            names.pop()
        else:
            names.append(name)
    return "/".join(names)

sinew_jobs = repository_rule(
    doc = "Lists a manifest's jobs as `JOBS` in `jobs.bzl`, and again whenever they may have changed.",
    implementation = _sinew_jobs,
    attrs = {
        "manifest": attr.label(mandatory = True, doc = "A sinew.toml at the top of the package that has all its inputs."),
        "program": attr.string(default = "sinew", doc = "The sinew command: a name on the PATH, or an absolute path."),
    },
)

def _sinew_actions(ctx):
    sources = dict(zip(ctx.attr.source_names, ctx.files.srcs))
    folder = "/".join([part for part in [ctx.bin_dir.path, ctx.label.workspace_root, ctx.label.package, ctx.label.name] if part])
    files, stamps = [], []
    for index, (job, (input_names, output_names)) in enumerate(json.decode(ctx.attr.jobs).items()):
        inputs = [sources[name] for name in input_names]
        outputs = [ctx.actions.declare_file(ctx.label.name + "/" + name) for name in output_names]
        files += outputs
        arguments = ["build", inputs[0].path, "--job=" + job, "--output=" + folder, "--threads=1"]

        # A job that only checks, or that is bound to fail, has no file to show that it has run.
        if not outputs:
            outputs = [ctx.actions.declare_file("{}.{}.d".format(ctx.label.name, index))]
            stamps += outputs
            arguments.append("--depfile=" + outputs[0].path)
        ctx.actions.run(
            executable = ctx.file.program,
            arguments = arguments,
            inputs = inputs,
            outputs = outputs,
            mnemonic = "Sinew",
            progress_message = "sinew " + job,
        )
    return [DefaultInfo(files = depset(files)), OutputGroupInfo(_validation = depset(stamps))]

_actions = rule(
    implementation = _sinew_actions,
    attrs = {
        "jobs": attr.string(),
        "program": attr.label(allow_single_file = True),
        "source_names": attr.string_list(),
        "srcs": attr.label_list(allow_files = True),
    },
)

def sinew_build(name, jobs, **kwargs):
    """Builds every job into a folder called `name`. Call it in the manifest's package.

    Args:
      name: The target's name.
      jobs: `JOBS`, from the `jobs.bzl` of a `sinew_jobs` repository.
      **kwargs: Attributes that all rules have, such as `visibility`.
    """
    sources = sorted({file: None for inputs, _ in jobs.jobs.values() for file in inputs})
    _actions(name = name, jobs = json.encode(jobs.jobs), program = jobs.program, source_names = sources, srcs = sources, **kwargs)
