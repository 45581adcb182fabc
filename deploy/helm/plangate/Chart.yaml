apiVersion: v2
name: plangate
description: A run task that stops Terraform runs from losing their Kubernetes cluster or talking to the wrong one
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">= 1.30.0-0"
home: https://github.com/plangate/plangate
