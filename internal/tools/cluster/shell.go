package cluster

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Shell runs any command line against the cluster. $SCHEMAS names a folder for kubeconform.
func (c *Cluster) Shell(ctx context.Context, command string) (said string, succeeded bool) {
	running, done := context.WithTimeout(ctx, 2*time.Minute)
	defer done()
	go wait.UntilWithContext(running, c.finishHooks, time.Second)
	shell := exec.CommandContext(running, "bash", "-o", "pipefail", "-c", command)
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.dir, "KUBECONFIG=" + filepath.Join(c.dir, "kubeconfig"), "KUBECACHEDIR=" + c.cache(), "SCHEMAS=" + c.dir}
	shell.WaitDelay = time.Second
	output, err := shell.CombinedOutput()
	return string(output), err == nil
}

// WriteSchemas fills the folder that [Cluster.Shell] calls $SCHEMAS.
func (c *Cluster) WriteSchemas() error { return WriteSchemas(c.dir, c.server.Config()) }
