mode: plain
tier: web
zone: east
note: hello
