# gidwatch's own configuration, as in docs/configuration.md, but for node, kafka and kafka_file, which the chart sets.
config:
  cluster: default
  mode: observe
  scheduler: kubernetes

kafka:
  # To use a Kafka of your own, name two Secrets, each with its client settings under the key client.properties.
  # Their other keys, such as a trust store, appear in /secrets/kafka. With neither, the server embeds a broker.
  serverSecret: ""
  watcherSecret: ""
  # The embedded broker's volume, which holds all of gidwatch's state. An empty class means the cluster's default.
  storage:
    size: 10Gi
    className: ""

# Names of Secrets with which to pull the images.
imagePullSecrets: []

server:
  # Required. deploy/images/build makes it.
  image: ""
  # More than one needs a Kafka of your own. The others stand by.
  replicas: 1
  # A Secret whose keys appear in /secrets/hook, for config.hook.secret_file.
  hookSecret: ""
  # The heap may take 60% of the memory limit.
  resources:
    requests: {cpu: 250m, memory: 1Gi}
    limits: {memory: 3Gi}
  nodeSelector: {}
  affinity: {}
  # Besides gidwatch's own taint.
  tolerations: []
  priorityClassName: ""

watcher:
  # Required. deploy/images/build makes it.
  image: ""
  # A device plugin's resource that grants every RDMA device and is shared, such as rdma/hca_shared. With one, the
  # watcher is not privileged.
  rdmaResource: ""
  # The folder on each node for its baselines and its spool.
  hostPath: /var/lib/gidwatch
  # There is no CPU limit, since a throttled watcher would see changes late.
  resources:
    requests: {cpu: 10m, memory: 128Mi}
    limits: {memory: 256Mi}
  # Choose the RDMA nodes: the drain budget is a share of the nodes that are watched.
  nodeSelector: {}
  affinity: {}
  # Besides gidwatch's own taint.
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists}
    - {key: amd.com/gpu, operator: Exists}
  priorityClassName: ""
