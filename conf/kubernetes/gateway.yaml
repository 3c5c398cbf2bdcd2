# The settings of the gateway and the nodes, which must agree on the limits.
apiVersion: v1
kind: ConfigMap
metadata:
  name: proctor
data:
  proctor.conf: |
    allow_local = false
    nats_url = tls://nats:4222
    nats_credentials = /etc/proctor/nats/credentials
    nats_ca = /etc/proctor/nats/ca.crt
---
# There is one gateway, since there is one database. It builds no sandbox, so it needs no privileges.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: proctor-gateway
spec:
  serviceName: proctor
  replicas: 1
  selector:
    matchLabels: {app: proctor-gateway}
  template:
    metadata:
      labels: {app: proctor-gateway}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
      containers:
        - name: gateway
          image: proctor
          args: [serve, --set, workers=4]
          ports:
            - {name: http, containerPort: 8080}
          # Not `health`: with no nodes the gateway must still answer, since its 504 is what makes verl try again.
          readinessProbe:
            tcpSocket: {port: http}
          resources:
            requests: {cpu: "4", memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/proctor}
            - {name: conf, mountPath: /etc/proctor}
      volumes:
        - name: conf
          projected:
            sources:
              - configMap: {name: proctor}
              - secret:
                  name: nats-users
                  items: [{key: gateway, path: nats/credentials, mode: 0440}]
              - secret:
                  name: nats-tls
                  items: [{key: tls.crt, path: nats/ca.crt}]
  # SQLite needs a block device, and not a network file system.
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
---
# Plain HTTP. Put an Ingress with TLS in front of it.
apiVersion: v1
kind: Service
metadata:
  name: proctor
spec:
  selector: {app: proctor-gateway}
  ports:
    - {name: http, port: 8080}
