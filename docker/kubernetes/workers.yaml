# Lists the bucket, and puts what is new on the queue.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: epicore-lister
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: epicore-lister}
  template:
    metadata:
      labels: {app.kubernetes.io/name: epicore-lister}
    spec:
      containers:
        - name: lister
          image: epicore
          args: [ingest, $(SOURCE), --queue, $(EPICORE_QUEUE), --watch]
          envFrom:
            - configMapRef: {name: epicore}
            - secretRef: {name: epicore-sources, optional: true}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 2Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: epicore-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: epicore-worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: epicore-worker}
    spec:
      containers:
        - name: worker
          image: epicore
          # The jobs' limits add up to less than the container's, so that a huge core ends a job and not the pod.
          args: [worker, --jobs, "2", --memory-limit, 1500M, --symbol-cache-limit, 10G]
          envFrom:
            - configMapRef: {name: epicore}
            - secretRef: {name: epicore-sources, optional: true}
          env:
            - name: EPICORE_TOKEN
              valueFrom: {secretKeyRef: {name: epicore-tokens, key: EPICORE_UPLOAD_TOKEN}}
          resources:
            requests: {cpu: "2", memory: 1Gi}
            limits: {memory: 4Gi}
          volumeMounts:
            - {name: cache, mountPath: /data}
      volumes:
        - name: cache
          emptyDir: {sizeLimit: 16Gi}
