# The deployer sets each of these from the parameter of the same name in schema.yaml.
web:
  image:
    repository: ""
    tag: ""
  replicas: 1
  greeting: ""
  password: ""
sidecar:
  image: ""
ingress:
  enabled: false
