x-google-marketplace:
  schemaVersion: v2
  applicationApiVersion: v1beta1
  publishedVersion: "$TAG"
  publishedVersionMetadata:
    releaseNote: The first release.
  images:
    '':
      properties:
        imageRepository:
          type: REPO_WITH_REGISTRY
        imageTag:
          type: TAG

properties:
  name:
    type: string
    x-google-marketplace:
      type: NAME
  namespace:
    type: string
    x-google-marketplace:
      type: NAMESPACE
  replicas:
    type: integer
    title: Replicas
    default: 1
    minimum: 1
  greeting:
    type: string
    title: Greeting
    description: The text of the front page.
    default: 'Hello: any text is safe here # even this'

required:
- name
- namespace
