//! From a file of clips and a character to that character with the clips.
