# A server beside one application. They share the socket's folder and nothing else: shared memory passes
# over the socket, so it needs neither /dev/shm nor a common user. It needs Kubernetes 1.29.
apiVersion: v1
kind: Pod
metadata:
  name: bitlathe-sidecar-example
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    fsGroup: 65532  # The socket's group, which every container joins.
    seccompProfile: {type: RuntimeDefault}
  initContainers:
    - name: bitlathe
      image: bitlathe:0.1.0
      restartPolicy: Always  # It starts before the application, and stops after it.
      # The umask lets the group use the socket.
      command: [sh, -c, umask 007 && exec bitlathe-server]
      env:
        - {name: BITLATHE_LISTEN, value: "unix:/run/bitlathe/grpc.sock"}
        - {name: BITLATHE_MAX_CALLER_PERCENT, value: "100"}  # It has one caller.
      resources:
        requests: {cpu: "1", memory: 2Gi}
        limits: {cpu: "2", memory: 2Gi}
      startupProbe:
        exec:
          command: [bitlathe, health]
        periodSeconds: 1
        timeoutSeconds: 5
        failureThreshold: 60
      livenessProbe:
        exec:
          command: [bitlathe, health]
        timeoutSeconds: 5
        failureThreshold: 6
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities:
          drop: [ALL]
      volumeMounts:
        - {name: cache, mountPath: /var/cache/bitlathe}
        - {name: socket, mountPath: /run/bitlathe}
  containers:
    # Yours goes here. This one times a decoder through shared memory, and exits.
    - name: application
      image: bitlathe:0.1.0
      command:
        - bitlathe
        - bench
        - /usr/share/bitlathe/examples/raw10.py
        - --input=packed=uint8[1080,2400]
        - --transport=shared
      env:
        - {name: BITLATHE_SERVER, value: "unix:/run/bitlathe/grpc.sock"}
      securityContext:
        runAsUser: 1000
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities:
          drop: [ALL]
      volumeMounts:
        - {name: socket, mountPath: /run/bitlathe}
  volumes:
    - name: cache
      emptyDir: {sizeLimit: 2Gi}
    - name: socket
      emptyDir: {medium: Memory, sizeLimit: 1Mi}
