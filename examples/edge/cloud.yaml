# The faults of any number of edge brokers come together here. See edge.yaml.

name: ":cloud"
listen: 127.0.0.1:7480
data: cloud-data

streams:
  faults: {}
