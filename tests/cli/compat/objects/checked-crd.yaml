# A v1 schema, and resources that the server accepts or refuses. A refused one has the fields that are to blame.
schema:
  type: object
  required: [spec]
  properties:
    status: {type: object, properties: {phase: {type: string}}}
    spec:
      type: object
      required: [size, mode]
      properties:
        size: {type: integer, minimum: 1, maximum: 9, exclusiveMaximum: true}
        mode: {type: string, enum: [quiet, loud], default: quiet}
        ratio: {type: number, enum: [1, 1.5]}
        host: {type: string, pattern: '^[a-z]\w*$', minLength: 2, maxLength: 5}
        word: {type: string, maxLength: 2}
        port: {x-kubernetes-int-or-string: true}
        bare: {type: object}
        tags: {type: array, maxItems: 2, items: {type: string}}
        weights: {type: object, additionalProperties: {type: integer}}
        open:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          properties: {closed: {type: object, properties: {known: {type: boolean}}}}
        inner: {type: object, x-kubernetes-embedded-resource: true, properties: {spec: {type: string}}}
valid:
- spec: {size: 1, ratio: 1.5, port: 80, word: éé}
- spec: {size: 8, mode: loud, host: db_1, port: http, tags: [a], weights: {a: 1}, bare: {a: 1}}
- spec: {size: 1, open: {any: 1, closed: {pruned: 1}}, inner: {apiVersion: v1, kind: Thing, metadata: {name: a}}}
- {spec: {size: 1}, status: {phase: Ready}}
invalid:
- [[spec], {}]
- [[spec.size], {spec: {}}]
- [[spec.sise, spec.size], {spec: {sise: 1}}]
- [[spec.size], {spec: {size: 9}}]
- [[spec.size], {spec: {size: 0}}]
- [[spec.size], {spec: {size: 1.5}}]
- [[spec.size, spec.mode], {spec: {size: hunter2, mode: hunter2}}]
- [[spec.host], {spec: {size: 1, host: 1abc}}]
- [[spec.host], {spec: {size: 1, host: hunter2}}]
- [[spec.port], {spec: {size: 1, port: true}}]
- [[spec.tags], {spec: {size: 1, tags: [a, b, c]}}]
- [["spec.tags[1]"], {spec: {size: 1, tags: [a, 2]}}]
- [[spec.weights.a], {spec: {size: 1, weights: {a: b}}}]
- [[spec.open.closed.known], {spec: {size: 1, open: {closed: {known: 1}}}}]
- [[extra], {spec: {size: 1}, extra: 1}]
