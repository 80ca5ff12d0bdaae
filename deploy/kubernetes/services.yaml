# Gives each connection to one replica, so a client's calls stay together.
apiVersion: v1
kind: Service
metadata:
  name: bitlathe
  labels: {app.kubernetes.io/name: bitlathe}
spec:
  selector: {app.kubernetes.io/name: bitlathe}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: tls}
---
# Resolves to every ready replica, for clients and proxies that balance each call.
apiVersion: v1
kind: Service
metadata:
  name: bitlathe-replicas
  labels: {app.kubernetes.io/name: bitlathe}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: bitlathe}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: tls}
