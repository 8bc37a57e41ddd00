mode: plain
tier: web
zone: east
