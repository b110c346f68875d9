# Needs a ConfigMap with ddrerank.toml, a Secret with DDRERANK_API_KEY, and the exports on a volume.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: ddrerank-build
spec:
  schedule: "30 2 * * *"
  timeZone: Europe/Prague
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      podFailurePolicy:
        rules:
          # A build that was refused as broken would be refused again.
          - action: FailJob
            onExitCodes: { operator: In, values: [3] }
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: build
              image: ddrerank:0.1.0 # Built from docker/Dockerfile.
              args: [build]
              env:
                - { name: DDRERANK_CONFIG, value: /config/ddrerank.toml }
              envFrom:
                - secretRef: { name: ddrerank }
              resources:
                requests: { cpu: "2", memory: 2Gi }
              volumeMounts:
                - { name: config, mountPath: /config }
                - { name: data, mountPath: /data, readOnly: true }
          volumes:
            - name: config
              configMap: { name: ddrerank }
            - name: data
              persistentVolumeClaim: { claimName: ddrerank-exports }
