# `nccl-harness check` under Kubeflow's MPI Operator. See docs/containers.md.
# Set the image, the number of workers, the GPUs of each, the RDMA resource and the volume claim.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: nccl-harness-check
spec:
  slotsPerWorker: 8 # a rank for each GPU
  launcherCreationPolicy: WaitForWorkersReady
  runPolicy:
    backoffLimit: 0 # a fault is a result, and must not be tried again until it passes
    cleanPodPolicy: None # the report names pods, which must stay to show their nodes
    activeDeadlineSeconds: 3600
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      restartPolicy: Never
      template:
        spec:
          containers:
            - name: launcher
              image: nccl-harness
              workingDir: /results
              command: [/opt/nccl-harness/libexec/mpiexec, --allow-run-as-root, --bind-to, none, nccl-harness, check]
              volumeMounts:
                - {name: results, mountPath: /results}
          volumes:
            - name: results
              persistentVolumeClaim: {claimName: nccl-harness-results}
    Worker:
      replicas: 4
      template:
        spec:
          containers:
            - name: worker
              image: nccl-harness
              command: [sh, -c, "mkdir -p /run/sshd && ssh-keygen -A && exec /usr/sbin/sshd -De"]
              readinessProbe:
                tcpSocket: {port: 22}
              securityContext:
                capabilities:
                  add: [IPC_LOCK, SYS_CHROOT] # for RDMA, and for sshd
              resources:
                limits:
                  nvidia.com/gpu: 8
                  # rdma/ib: 1 # under the name that your RDMA device plugin gives it
              volumeMounts:
                - {name: results, mountPath: /results}
                - {name: shm, mountPath: /dev/shm}
          volumes:
            - name: results
              persistentVolumeClaim: {claimName: nccl-harness-results}
            - name: shm
              emptyDir: {medium: Memory}
