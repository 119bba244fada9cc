# Samples each node's counters. The node's folders are all that Pod Security's "restricted" level objects to.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: epicore-agent
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: epicore-agent}
  template:
    metadata:
      labels: {app.kubernetes.io/name: epicore-agent}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        - operator: Exists
      containers:
        - name: agent
          image: epicore
          args: [agent, --root, /host, --host, $(NODE_NAME), --spool, /data/spool, --server, $(EPICORE_SERVER)]
          envFrom:
            - configMapRef: {name: epicore}
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            - name: EPICORE_TOKEN
              valueFrom: {secretKeyRef: {name: epicore-tokens, key: EPICORE_UPLOAD_TOKEN}}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 128Mi}
          volumeMounts:
            - {name: spool, mountPath: /data}
            - {name: proc, mountPath: /host/proc, readOnly: true}
            - {name: sys, mountPath: /host/sys, readOnly: true}
            - {name: machine-id, mountPath: /host/etc/machine-id, readOnly: true}
      volumes:
        - name: spool
          emptyDir: {sizeLimit: 512Mi}
        - name: proc
          hostPath: {path: /proc, type: Directory}
        - name: sys
          hostPath: {path: /sys, type: Directory}
        - name: machine-id
          hostPath: {path: /etc/machine-id, type: File}
