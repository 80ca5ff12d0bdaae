# Serves a folder of models under KServe, by the gRPC form of the Open Inference Protocol.
apiVersion: serving.kserve.io/v1alpha1
kind: ServingRuntime
metadata:
  name: bitlathe
spec:
  annotations:
    prometheus.kserve.io/port: "9464"
    prometheus.kserve.io/path: /metrics
  supportedModelFormats:
    - {name: bitlathe, version: "1", autoSelect: true}
    # It runs only part of ONNX, so an InferenceService must ask for it by `runtime`.
    - {name: onnx, version: "1", autoSelect: false}
  protocolVersions: [grpc-v2]
  containers:
    - name: kserve-container
      image: bitlathe:0.1.0  # Where you pushed the image.
      args:
        - --models=/mnt/models
        - --insecure  # KServe's gateway ends TLS and admits clients.
        - --max-caller-percent=100  # Every call comes from that gateway.
        - --metrics-listen=0.0.0.0:9464
        - --log-format=json
        - --max-uploaded-files=0  # An upload would reach one replica only.
      ports:
        # Knative allows one port, and takes its protocol from this name.
        - {name: h2c, containerPort: 50051, protocol: TCP}
      resources:
        requests: {cpu: "2", memory: 4Gi}
        limits: {cpu: "2", memory: 4Gi}
      readinessProbe:
        grpc: {port: 50051}  # It fails while a model has not loaded.
      securityContext:
        runAsNonRoot: true
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities:
          drop: [ALL]
        seccompProfile: {type: RuntimeDefault}
      volumeMounts:
        - {name: bitlathe-cache, mountPath: /var/cache/bitlathe}
        - {name: bitlathe-socket, mountPath: /run/bitlathe}
  volumes:
    - name: bitlathe-cache
      emptyDir: {sizeLimit: 2Gi}
    - name: bitlathe-socket
      emptyDir: {medium: Memory, sizeLimit: 1Mi}
