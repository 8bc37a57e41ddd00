expect:
  - {kind: Service, name: hub, namespace: hub-system}
domains:
  image.tag: image-tag
  logLevel: [debug, info]
ignore:
  - {id: "3f9a1c07", reason: Only we set it.}
  - {input: "hosts[*].name", kind: type-changed, file: templates/*.yaml, target: charts/*, reason: Hosts have dots.}
exclude: [charts/old]
crds: [crds]
failOnDependencies: true
