//go:build unix

package envtest

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

// endingVariable makes the test binary a program that starts a server, and ends in the named way.
const endingVariable = "MANIFESTFUZZ_TEST_ENDING"

func TestMain(m *testing.M) {
	ending := os.Getenv(endingVariable)
	if ending == "" {
		m.Run()
		return
	}
	server, err := shared()
	if err != nil {
		panic(err)
	}
	p := server.host.latest().plane
	fmt.Println(p.Address, p.EtcdAddress, p.dir)
	if ending == "panic" {
		// A test's timeout is a panic too.
		panic(ending)
	}
	time.Sleep(time.Minute)
}

func TestNothingOutlivesTheProcess(t *testing.T) {
	for ending, signal := range map[string]os.Signal{"panic": nil, "interrupt": os.Interrupt, "kill": syscall.SIGKILL} {
		t.Run(ending, func(t *testing.T) {
			child := exec.CommandContext(t.Context(), os.Args[0])
			child.Env = append(os.Environ(), endingVariable+"="+ending)
			out, err := child.StdoutPipe()
			if err == nil {
				err = child.Start()
			}
			if err != nil {
				t.Fatal(err)
			}
			line, err := bufio.NewReader(out).ReadString('\n')
			if err != nil {
				t.Fatal(err)
			}
			said := strings.SplitN(strings.TrimSpace(line), " ", 3)
			if signal != nil {
				if refuses(said[0]) || refuses(said[1]) {
					t.Error("the server is not running")
				}
				if err := child.Process.Signal(signal); err != nil {
					t.Fatal(err)
				}
			}
			if child.Wait() == nil {
				t.Error("the process ended in good order")
			}
			eventually(t, "the server and its folder are gone", func() bool {
				_, err := os.Stat(said[2])
				return refuses(said[0]) && refuses(said[1]) && os.IsNotExist(err)
			})
		})
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still not true after 5 seconds: %s", what)
		}
	}
}

func TestOwnServer(t *testing.T) {
	url, connections := mock(t)
	kubeconfig := filepath.Join(t.TempDir(), "config")
	text := `{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}],
	  clusters: [{name: c, cluster: {server: "` + url + `", insecure-skip-tls-verify: true}}]}`
	if err := os.WriteFile(kubeconfig, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", kubeconfig)
	t.Setenv("USE_EXISTING_CLUSTER", "true")
	server, err := Start(t.Context(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Stop() })
	view := define(t, server, widgets(``))
	widget := func(name string) string {
		return `{apiVersion: shop.example/v1, kind: Widget, metadata: {name: ` + name + `}}`
	}

	t.Run("leaves the user's cluster alone", func(t *testing.T) {
		if !submit(t, view, widget("first"), properties.Strict).Accepted() || connections.Load() > 0 {
			t.Errorf("the object was refused, or the mock saw one of its %d connections", connections.Load())
		}
	})
	t.Run("starts again after its death, with its definitions", func(t *testing.T) {
		dead := server.host.latest().plane
		if err := dead.stop(); err != nil {
			t.Fatal(err)
		}
		if verdict := submit(t, view, widget("second"), properties.Strict); !verdict.Accepted() || verdict.Unserved || server.host.latest().plane == dead {
			t.Errorf("got %+v", verdict)
		}
	})
	t.Run("gives an error and no verdict once stopped", func(t *testing.T) {
		if err := server.Stop(); err != nil {
			t.Fatal(err)
		}
		if verdict, err := server.Submit(t.Context(), parse(t, configMap("name: late")), properties.Strict); err == nil {
			t.Errorf("got %+v", verdict)
		}
	})
}

func TestSweepSparesALiveRun(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	live, liveErr := newRunDir()
	stale, staleErr := newRunDir()
	if liveErr != nil || staleErr != nil || stale.lock.Close() != nil {
		t.Fatal(liveErr, staleErr)
	}
	sweep(os.TempDir())
	_, liveErr = os.Stat(live.path)
	if _, staleErr = os.Stat(stale.path); liveErr != nil || !os.IsNotExist(staleErr) {
		t.Errorf("the live folder: %v; the stale one: %v", liveErr, staleErr)
	}
}
