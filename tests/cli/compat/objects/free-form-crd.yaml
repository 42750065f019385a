# A v1beta1 schema with each habit that a structural schema forbids, and resources to try on it.
schema:
  required: [spec]
  properties:
    apiVersion: {description: No type.}
    metadata:
      description: Only the name may be restricted.
      properties: {name: {type: string, maxLength: 20}, labels: {properties: {tier: {enum: [web]}}}}
    spec:
      $schema: http://json-schema.org/draft-04/schema#
      oneOf: [{required: [size]}, {required: [auto], description: A note., properties: {auto: {enum: [true]}}}]
      properties:
        size: {type: integer, minimum: 1, misplacedKeyword: true}
        port: {anyOf: [{type: string}, {type: integer}]}
        anything: {}
        bare: {type: object}
        open: {type: object, additionalProperties: true}
        weights: {type: object, additionalProperties: {type: object, properties: {value: {type: number}}}}
        list: {type: array}
        servers: {type: array, items: {required: [host], properties: {host: {type: string}}}}
        mode: {type: string, allOf: [{type: string, pattern: "^[a-z]+$"}]}
        either: {oneOf: [{type: boolean}, {type: object}]}
valid:
- spec: {size: 1}
- spec: {auto: true, port: http, anything: null}
- extra: {kept: [1]}
  spec:
    size: 2
    port: 80
    unknown: {deep: {deeper: 1}}
    anything: [{a: {b: 1}}]
    bare: {a: {b: 1}}
    open: {a: {b: 1}}
    weights: {a: {value: 0.5, other: {x: 1}}}
    list: [{a: {b: 1}}, 2]
    servers: [{host: a, other: {x: 1}}]
    mode: quiet
    either: {a: {b: 1}}
invalid:
- {}
- spec: {size: 0}
- spec: {size: 1, auto: true}
- spec: {auto: false}
- spec: {size: 1, port: true}
- spec: {size: 1, mode: LOUD}
- spec: {size: 1, servers: [{}]}
- spec: {size: 1, weights: {a: {value: heavy}}}
