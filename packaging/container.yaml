# The container's config, unless another is mounted in its place.
listen: 0.0.0.0:7480
data: /var/lib/weir
auto_create: true
access:
  tokens:
    admin: {secret: {env: WEIR_TOKEN}, admin: "*"}
