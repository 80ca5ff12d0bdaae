apiVersion: apps/v1
kind: Deployment
metadata:
  name: bitlathe
  labels: {app.kubernetes.io/name: bitlathe}
spec:
  # The autoscaler sets the number of replicas.
  selector:
    matchLabels: {app.kubernetes.io/name: bitlathe}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: {app.kubernetes.io/name: bitlathe}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      # Otherwise a Service named bitlathe-NAME would set BITLATHE_NAME_PORT and the like, among the flags' variables.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30  # Past the sleep and the drain together.
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: bitlathe}
      containers:
        - name: bitlathe
          image: bitlathe:0.1.0
          args:
            - --tls-cert=/etc/bitlathe-tls/tls.crt
            - --tls-key=/etc/bitlathe-tls/tls.key
            - --token-file=/etc/bitlathe/tokens
            - --metrics-listen=0.0.0.0:9464
            - --log-format=json
            - --drain-seconds=20
            - --max-cache-bytes=1GiB
            - --max-uploaded-files=0  # An upload would reach one replica only.
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9464}
          # The server takes its thread count and its memory limits from these.
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {cpu: "2", memory: 4Gi}
          # Kubernetes' grpc probe cannot speak TLS.
          startupProbe:
            httpGet: {path: /livez, port: metrics}
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}  # It fails while a model has not loaded.
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /livez, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # Keeps serving until the Services have stopped sending it new connections.
            preStop:
              exec:
                command: [sleep, "5"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: cache, mountPath: /var/cache/bitlathe}
            - {name: socket, mountPath: /run/bitlathe}
            - {name: tokens, mountPath: /etc/bitlathe, readOnly: true}
            - {name: tls, mountPath: /etc/bitlathe-tls, readOnly: true}
      volumes:
        - name: cache
          emptyDir: {sizeLimit: 2Gi}
        - name: socket
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
        - name: tokens
          secret: {secretName: bitlathe-tokens}
        - name: tls
          secret: {secretName: bitlathe-tls}
