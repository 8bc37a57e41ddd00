package cluster

import (
	"context"
	"os"
	"os/exec"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Shell runs any command line against the cluster.
func (c *Cluster) Shell(ctx context.Context, command string) (said string, succeeded bool) {
	running, done := context.WithTimeout(ctx, 2*time.Minute)
	defer done()
	go wait.UntilWithContext(running, c.finishHooks, time.Second)
	shell := exec.CommandContext(running, "bash", "-o", "pipefail", "-c", command)
	shell.Env = c.Environment()
	shell.WaitDelay = time.Second
	output, err := shell.CombinedOutput()
	return string(output), err == nil
}

// Environment leads a program to the cluster, and to nothing of the user's. $SCHEMAS names a folder for kubeconform.
func (c *Cluster) Environment() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.dir, "TMPDIR=" + c.dir, "KUBECONFIG=" + c.Kubeconfig(), "KUBECACHEDIR=" + c.cache(), "SCHEMAS=" + c.dir}
}
