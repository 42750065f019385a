# The sample app: a web server with a sidecar. Both of its images can be busybox.
x-google-marketplace:
  schemaVersion: v2
  applicationApiVersion: v1beta1
  publishedVersion: "$TAG"
  publishedVersionMetadata:
    releaseNote: The first release.
  images:
    '':
      properties:
        web.image.repository:
          type: REPO_WITH_REGISTRY
        web.image.tag:
          type: TAG
    sidecar:
      properties:
        sidecar.image:
          type: FULL

properties:
  name:
    type: string
    x-google-marketplace:
      type: NAME
  namespace:
    type: string
    x-google-marketplace:
      type: NAMESPACE
  web.replicas:
    type: integer
    title: Replicas
    description: How many web servers to run.
    default: 1
    minimum: 1
    maximum: 10
  web.greeting:
    type: string
    title: Greeting
    description: The text of the front page.
    default: Hello from Google Cloud Marketplace
    maxLength: 200
  web.password:
    type: string
    title: Password
    description: The password of the user admin, for the status page.
    x-google-marketplace:
      type: GENERATED_PASSWORD
      generatedPassword:
        length: 24
        base64: false
  ingress.enabled:
    type: boolean
    title: Public address
    description: Serves the app outside the cluster, through an Ingress.
    default: false

required:
- name
- namespace
- web.password
