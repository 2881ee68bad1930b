# A game server with collided and its relay as native sidecars (Kubernetes 1.29 or later).
# Each pod's worlds are on a volume that outlives it.
apiVersion: v1
kind: Service
metadata:
  name: game
spec:
  clusterIP: None
  selector: { app: game }
  ports:
    - { name: game, port: 7777, protocol: UDP }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: game
spec:
  serviceName: game
  replicas: 1
  selector:
    matchLabels: { app: game }
  template:
    metadata:
      labels: { app: game }
    spec:
      automountServiceAccountToken: false
      # For the game to stop, and then the relay to drain.
      terminationGracePeriodSeconds: 120
      # One user for all containers, because the sockets are private to their owner.
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        - name: collided
          image: collided:2.0.0
          restartPolicy: Always # a sidecar: ready before the game starts, and stopped after it
          env:
            - { name: COLLIDED_HTTP, value: "0.0.0.0:7422" }
            - { name: COLLIDED_HTTP_PUBLIC, value: "1" } # the kubelet probes the pod's own address
            - { name: COLLIDED_THREADS, value: "2" }
            - { name: COLLIDED_MAX_DATA_BYTES, value: 6G } # finished matches go, once delivered
          ports:
            - { name: metrics, containerPort: 7422 }
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /healthz, port: metrics }
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { cpu: "2", memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: sockets, mountPath: /run/collided }
            - { name: worlds, mountPath: /var/lib/collided }
        # Sidecars stop last first, so this drains while the daemon still answers.
        - name: relay
          image: collided:2.0.0
          restartPolicy: Always
          command: [collidectl, relay, --drain-seconds, "80"]
          envFrom:
            - secretRef: { name: collided-relay } # COLLIDE_ARCHIVE, COLLIDE_NATS and rclone's keys
          env:
            - { name: TMPDIR, value: /srv/scratch }
            - { name: HOME, value: /srv/scratch }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: sockets, mountPath: /run/collided }
            - { name: worlds, mountPath: /var/lib/collided } # for `collidectl fetch`
            - { name: scratch, mountPath: /srv/scratch }
      containers:
        - name: game
          image: your-game:1.0.0
          env:
            - { name: COLLIDE_ENDPOINT, value: "ipc:///run/collided/requests" }
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: sockets, mountPath: /run/collided }
      volumes:
        - name: sockets
          emptyDir: { medium: Memory, sizeLimit: 1Mi }
        - name: scratch
          emptyDir: {} # with a sizeLimit, one large match would get the pod evicted
  volumeClaimTemplates:
    - metadata:
        name: worlds
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
