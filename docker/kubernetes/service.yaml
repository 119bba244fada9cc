apiVersion: v1
kind: Service
metadata:
  name: epicore
spec:
  selector: {app.kubernetes.io/name: epicore-service}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: epicore
spec:
  # Never more: it is the only writer of one SQLite file.
  replicas: 1
  serviceName: epicore
  selector:
    matchLabels: {app.kubernetes.io/name: epicore-service}
  template:
    metadata:
      labels: {app.kubernetes.io/name: epicore-service}
    spec:
      securityContext:
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: service
          image: epicore
          args: [serve, --listen, "0.0.0.0:8080", --jobs, "2", --memory-limit, 1G]
          envFrom:
            - secretRef: {name: epicore-tokens}
          ports:
            - {name: http, containerPort: 8080}
          # An upgrade may have a large database to migrate first.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 360
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 12
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 4Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    # A block volume: SQLite's write-ahead log does not work over NFS.
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 100Gi}
