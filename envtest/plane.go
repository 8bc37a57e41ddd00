package envtest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const (
	startTimeout = 2 * time.Minute
	startTries   = 3
	accessFile   = "access.json"
)

// access is what another process needs to use a control plane.
type access struct {
	Address, EtcdAddress string
	CA                   []byte
	Token                string
	Version              string
}

func (a access) config() *rest.Config {
	return &rest.Config{
		Host:               "https://" + a.Address,
		BearerToken:        a.Token,
		TLSClientConfig:    rest.TLSClientConfig{CAData: a.CA, NextProtos: []string{"http/1.1"}},
		QPS:                -1,
		DisableCompression: true,
		Proxy:              func(*http.Request) (*url.URL, error) { return nil, nil },
	}
}

// A plane is one kube-apiserver with its etcd, and what we have put there.
type plane struct {
	access
	dir     string
	client  *http.Client
	timeout time.Duration
	stop    func() error

	discovering sync.Mutex
	known       *catalogue
	installed   installations
	writing     sync.Mutex
}

// startPlane tries again if a program dies as it starts: another process may have
// taken its port, or the machine was short of memory.
func startPlane(ctx context.Context, bin binaries, timeout time.Duration) (p *plane, err error) {
	for range startTries {
		if p, err = tryPlane(ctx, bin, timeout); err == nil || ctx.Err() != nil {
			break
		}
	}
	return p, err
}

func tryPlane(ctx context.Context, bin binaries, timeout time.Duration) (*plane, error) {
	dir, err := newRunDir()
	if err != nil {
		return nil, fmt.Errorf("making a folder for the API server: %w", err)
	}
	launchers, cut, err := tether(dir.path, bin)
	if err != nil {
		return nil, errors.Join(err, dir.remove())
	}
	auth := tokenAuth(rand.Text())
	control := controlPlane(dir, launchers, auth)
	stopped := make(chan struct{})
	p := &plane{dir: dir.path, timeout: timeout}
	p.stop = sync.OnceValue(func() error {
		close(stopped)
		cut()
		// These only wait for the end, and fail if it has come already.
		_ = control.APIServer.Stop()
		_ = control.Etcd.Stop()
		return dir.remove()
	})

	defer context.AfterFunc(ctx, cut)()
	if err = control.Etcd.Start(); err == nil {
		go watch(control.Etcd.URL.Host, cut, stopped)
		control.APIServer.EtcdURL = control.Etcd.URL
		err = control.APIServer.Start()
	}
	if err == nil {
		p.access = access{
			Address:     control.APIServer.HostPort(),
			EtcdAddress: control.Etcd.URL.Host,
			CA:          control.APIServer.CA,
			Token:       string(auth),
		}
		err = p.publish(ctx)
	}
	if ctx.Err() != nil {
		return nil, errors.Join(ctx.Err(), p.stop())
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting %s: %w\n%s", bin.apiServer, err, dir.logTail()), p.stop())
	}
	return p, nil
}

func controlPlane(dir *runDir, bin binaries, auth tokenAuth) *envtest.ControlPlane {
	etcd := &envtest.Etcd{
		Path: bin.etcd, DataDir: filepath.Join(dir.path, "data"),
		StartTimeout: startTimeout, Out: dir.log, Err: dir.log,
	}
	// A lone member still waits out one election.
	etcd.Configure().Set("heartbeat-interval", "20").Set("election-timeout", "100")

	apiServer := &envtest.APIServer{
		Path: bin.apiServer, CertDir: dir.path,
		StartTimeout: startTimeout, Out: dir.log, Err: dir.log,
	}
	apiServer.Authn = auth
	apiServer.Configure().
		// Admission plugins judge by what a cluster holds, or call webhooks.
		// Without them, a namespace need not exist either.
		Disable("disable-admission-plugins").
		Set("admission-control", "AlwaysAdmit").
		// The ranges that most clusters use, so that fixed addresses pass.
		Set("service-cluster-ip-range", "10.96.0.0/12,fd00:10:96::/112").
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("enable-priority-and-fairness", "false").
		Set("watch-cache", "false").
		Set("etcd-count-metric-poll-period", "0").
		Set("profiling", "false")
	return &envtest.ControlPlane{Etcd: etcd, APIServer: apiServer}
}

// publish learns the version, and leaves the access where fuzz workers find it.
func (p *plane) publish(ctx context.Context) (err error) {
	if p.client, err = rest.HTTPClientFor(p.config()); err != nil {
		return err
	}
	var info version.Info
	if err := p.expect(ctx, request{method: http.MethodGet, path: "/version"}, &info); err != nil {
		return err
	}
	p.Version = plainVersion(info.GitVersion)
	data, err := json.Marshal(p.access)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(p.dir, accessFile), data, 0o600)
}

func joinPlane(dir string, timeout time.Duration) (*plane, error) {
	if dir == "" {
		return nil, errors.New("no server is shared")
	}
	data, err := os.ReadFile(filepath.Join(dir, accessFile))
	if err != nil {
		return nil, err
	}
	p := &plane{dir: dir, timeout: timeout, stop: func() error { return nil }}
	if err := json.Unmarshal(data, &p.access); err != nil {
		return nil, err
	}
	p.client, err = rest.HTTPClientFor(p.config())
	return p, err
}

// watch ends kube-apiserver when etcd dies. Its start, or a request, would hang otherwise.
func watch(etcdAddress string, cut func(), stopped <-chan struct{}) {
	for tick := time.Tick(time.Second); ; {
		select {
		case <-stopped:
			return
		case <-tick:
			if refuses(etcdAddress) {
				cut()
				return
			}
		}
	}
}

// dead tells a plane that has ended from one that is slow. A dying process may
// close its connections a moment before its port.
func (p *plane) dead() bool {
	time.Sleep(50 * time.Millisecond)
	return refuses(p.Address) || refuses(p.EtcdAddress)
}

func refuses(address string) bool {
	conn, err := net.DialTimeout("tcp", address, 5*time.Second)
	if err != nil {
		return !os.IsTimeout(err)
	}
	_ = conn.Close()
	return false
}

// tokenAuth admits the bearer of one token. That is cheaper for each request
// than a certificate, and spares the start from writing RBAC's default roles.
type tokenAuth string

func (t tokenAuth) Configure(dir string, args *envtest.Arguments) error {
	tokens, policy := filepath.Join(dir, "tokens.csv"), filepath.Join(dir, "policy.jsonl")
	args.Set("token-auth-file", tokens).Set("authorization-mode", "ABAC").Set("authorization-policy-file", policy)
	const health = `{"apiVersion": "abac.authorization.kubernetes.io/v1beta1", "kind": "Policy", ` +
		`"spec": {"group": "system:unauthenticated", "readonly": true, "nonResourcePath": "/healthz"}}`
	return errors.Join(
		os.WriteFile(tokens, []byte(strings.Join([]string{string(t), "admin", "admin", "system:masters"}, ",")), 0o600),
		os.WriteFile(policy, []byte(health), 0o600),
	)
}

func (t tokenAuth) AddUser(_ envtest.User, base *rest.Config) (*rest.Config, error) {
	config := rest.CopyConfig(base)
	config.BearerToken = string(t)
	return config, nil
}

func (tokenAuth) Start() error { return nil }
func (tokenAuth) Stop() error  { return nil }
