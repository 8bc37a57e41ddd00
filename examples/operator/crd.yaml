apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: shops.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Shop, plural: shops}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [image]
              properties:
                image: {type: string, minLength: 1}
                pullPolicy: {type: string, enum: [Always, IfNotPresent, Never]}
                replicas: {type: integer, format: int32, minimum: 0, maximum: 50}
                tier: {type: string, enum: [standard, premium], default: standard}
                hosts: {type: array, items: {type: string}}
                env: {type: object, additionalProperties: {type: string}}
                metrics: {type: boolean}
                debug: {type: boolean}
                backup:
                  type: object
                  properties:
                    schedule: {type: string}
            status:
              type: object
              properties:
                ready: {type: integer, format: int32}
