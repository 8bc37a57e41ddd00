- id: manifestfuzz-as-given
  name: manifestfuzz
  description: Says whether each of your values arrives, and whether they install. Give the target and its -f files as args.
  entry: manifestfuzz check --as-given
  language: golang
  types: [yaml]
  pass_filenames: false
