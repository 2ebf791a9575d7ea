package main

// client-go knows a kubeconfig's auth-provider only if its plugin is linked in. Those of gcp and azure say what has replaced them.
import _ "k8s.io/client-go/plugin/pkg/client/auth"
