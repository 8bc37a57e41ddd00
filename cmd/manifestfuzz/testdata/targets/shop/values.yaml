image:
  tag: v1
debug: true
