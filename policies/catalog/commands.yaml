# How shell commands touch the default kubeconfig.

# Programs that use or rewrite it. A command must hold the words of one of the
# subcommands, in order, if any are listed. Under unless, a flag excuses it from
# any place and other words only from its start. --kubeconfig always does.
# path_after names a subcommand that may be followed by the file to write.
# No flag excuses a program that rewrites if its value is the default kubeconfig.
clients:
  - program: kubectl
    unless: [kustomize, completion, version --client, krew, plugin list]
  - program: oc
    unless: [completion, version --client]
  - program: helm
    subcommands: [install, upgrade, uninstall, delete, rollback, status, list, ls, history, test, get]
    unless: [repo, plugin, template, dependency, dep, registry, search, show]
  - program: helmfile
    subcommands: [apply, sync, diff, destroy, status]
  - program: flux
    subcommands: [bootstrap, install, uninstall, create, delete, get, reconcile, suspend, resume, check]
    unless: [--export]
  - program: istioctl
    subcommands: [install, uninstall, upgrade, analyze, apply, verify-install, create-remote-secret, proxy-status]
  - program: linkerd
    subcommands: [install, upgrade, uninstall, check, link]
  - program: cilium
    subcommands: [install, upgrade, uninstall, status, clustermesh, hubble, connectivity]
  - program: velero
    subcommands: [install, uninstall, backup, restore, schedule]
  - program: kapp
    subcommands: [deploy, delete, list, inspect]
  - program: clusterctl
    subcommands: [init, move, upgrade, delete, get, describe]
  - program: skaffold
    subcommands: [run, deploy, delete]
  - program: argocd
    subcommands: [--core, --port-forward, cluster add]
  - program: kubeseal
    unless: [--cert]
  - program: cmctl
    subcommands: [check, renew, status]

  - {program: aws, subcommands: [eks update-kubeconfig], unless: [--dry-run], rewrites: true}
  - program: gcloud
    subcommands: [container clusters get-credentials, memberships get-credentials, get-credentials, container clusters create, container clusters create-auto]
    rewrites: true
  - program: az
    subcommands:
      - aks get-credentials
      - aksarc get-credentials
      - akshybrid get-credentials
      - fleet get-credentials
      - connectedk8s proxy
    unless: [--file, -f]
    rewrites: true
  - {program: import-azakscredential, unless: [-ConfigPath], rewrites: true}
  - {program: kubelogin, subcommands: [convert-kubeconfig], rewrites: true}
  - program: doctl
    subcommands:
      - kubernetes cluster kubeconfig save
      - kubeconfig save
      - kubeconfig remove
      - cfg save
      - kubernetes cluster create
      - k8s cluster create
    unless: [--update-kubeconfig false]
    rewrites: true
  - program: eksctl
    subcommands: [utils write-kubeconfig, create cluster]
    unless: [--write-kubeconfig false, --auto-kubeconfig, --dry-run]
    rewrites: true
  - {program: oci, subcommands: [ce cluster create-kubeconfig], unless: [--file], rewrites: true}
  - {program: ibmcloud, subcommands: [cluster config, cluster-config], unless: [--output], rewrites: true}
  - program: civo
    subcommands: [config --save, config -s, create --save]
    unless: [--local-path, -p]
    rewrites: true
  - {program: stackit, subcommands: [ske kubeconfig create], unless: [--filepath, --disable-writing], rewrites: true}
  - {program: nebius, subcommands: [cluster get-credentials], rewrites: true}
  - {program: upctl, subcommands: [config --write], unless: [--write], rewrites: true}
  - {program: vultr-cli, subcommands: [config --output-file], unless: [--output-file], rewrites: true}
  - {program: ncp-iam-authenticator, subcommands: [update-kubeconfig], rewrites: true}
  - {program: tanzu, subcommands: [kubeconfig get], unless: [--export-file], rewrites: true}
  - {program: tsh, subcommands: [kube login], rewrites: true}
  - {program: talosctl, subcommands: [kubeconfig], path_after: kubeconfig, unless: [--merge false], rewrites: true}
  - {program: omnictl, subcommands: [kubeconfig], path_after: kubeconfig, unless: [--merge false], rewrites: true}
  - {program: k3sup, subcommands: [install --local-path], unless: [--local-path], rewrites: true}
  - program: vcluster
    subcommands: [connect, create]
    unless: [--print, --kube-config, --connect false, --update-current false]
    rewrites: true
  - {program: yc, subcommands: [cluster get-credentials], rewrites: true}
  - {program: scw, subcommands: [k8s kubeconfig install], rewrites: true}
  - {program: kops, subcommands: [export kubeconfig, export kubecfg, update cluster --admin], rewrites: true}
  - {program: kind, subcommands: [create cluster, export kubeconfig], rewrites: true}
  - program: k3d
    subcommands: [cluster create, kubeconfig merge -d, kubeconfig merge --kubeconfig-merge-default]
    unless: [--kubeconfig-update-default false]
    rewrites: true
  - {program: minikube, subcommands: [start, update-context], rewrites: true}
  - {program: kubectx, rewrites: true}
  - {program: kubens, rewrites: true}

# Programs that run a script which is given to them as text.
shells: [sh, bash, dash, zsh, ksh, ash, eval, pwsh, powershell, cmd]

# Any other program that is given a client's name is taken to run it, as sudo,
# xargs and a retry script do. These only mention it, install it, or run it
# somewhere else or on a kubeconfig of their own.
not_wrappers: [
  echo, printf, cat, grep, sed, awk, tee, logger, write-host, write-output,
  test, "[", which, type, hash, whereis, -v, ls, rm, chmod, chown, mkdir, cp, mv, ln, install, tar, unzip, curl, wget,
  apt, apt-get, apk, yum, dnf, brew, snap, choco, asdf, mise, arkade, pip, go, git,
  ssh, sshpass, scp, docker, podman, vagrant, multipass, lxc, ansible, microk8s, k3s, k0s,
]

# Programs that write to the file that their last argument names.
copiers: [cp, mv, scp, rsync, tee, install, ln]
