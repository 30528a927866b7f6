# Three workers, on a PostgreSQL of your own. Change the image and the two URLs, and see docs/deploy.md.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: watchbill
spec:
  replicas: 3
  serviceName: watchbill-workers
  # No worker waits for another to start. Updates still go one pod at a time.
  podManagementPolicy: Parallel
  minReadySeconds: 10
  selector:
    matchLabels: { app.kubernetes.io/name: watchbill }
  template:
    metadata:
      labels: { app.kubernetes.io/name: watchbill }
    spec:
      automountServiceAccountToken: false
      # They would add variables that start with WATCHBILL_.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Else each start would open the data directory's private files to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      # Preferences, since a worker that shares a machine is better than none.
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: watchbill }
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: watchbill }
      containers:
        - name: watchbill
          image: registry.example.com/watchbill:0.1.0
          # The liveness probe does the work of --supervise.
          args:
            - run
            - https://git.example.com/ops/monitoring.git
            - --public-url=https://watchbill.example.com
            - --secrets-dir=/secrets
          env:
            - name: WATCHBILL_NAME
              valueFrom:
                fieldRef: { fieldPath: metadata.name }
            - name: WATCHBILL_LOCATION
              value: default
            - name: WATCHBILL_DATABASE
              valueFrom:
                secretKeyRef: { name: watchbill, key: database }
            - name: WATCHBILL_TOKEN
              valueFrom:
                secretKeyRef: { name: watchbill, key: token }
          ports:
            - { name: http, containerPort: 7470 }
          # Neither path needs the database, so its outage restarts no pod and turns no ping away.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # Pings still arrive until the Service has dropped the pod.
            preStop:
              exec: { command: [sleep, '5'] }
          # No limit on CPU: throttling would show as slow targets.
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
            - { name: secrets, mountPath: /secrets, readOnly: true }
            - { name: ssh, mountPath: /home/watchbill/.ssh, readOnly: true }
      volumes:
        - { name: tmp, emptyDir: {} }
        # 288 is the mode 0440.
        - name: secrets
          secret: { secretName: watchbill-secrets, optional: true, defaultMode: 288 }
        - name: ssh
          secret: { secretName: watchbill-ssh, optional: true, defaultMode: 288 }
  # The git mirror, and the results that wait while the database is out of reach.
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 5Gi }
---
# Any worker serves the API and the dashboard, and takes pings.
apiVersion: v1
kind: Service
metadata:
  name: watchbill
spec:
  selector: { app.kubernetes.io/name: watchbill }
  ports:
    - { name: http, port: 7470, targetPort: http }
---
# A StatefulSet needs one with no address of its own. Workers do not use it: they talk only to PostgreSQL.
apiVersion: v1
kind: Service
metadata:
  name: watchbill-workers
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: watchbill }
  ports:
    - { name: http, port: 7470, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: watchbill
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: watchbill }
