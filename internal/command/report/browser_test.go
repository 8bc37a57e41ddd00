//go:build browser

package report

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// visitor works the filters, and leaves what it saw in the page.
const visitor = `<script>
addEventListener("load", () => {
  const count = what => [...document.querySelectorAll(what)].filter(a => a.offsetHeight > 0).length;
  const visible = () => count("tr[data-kind]") + "/" + count("article");
  const seen = [visible()];
  document.querySelector("input[value=low]").click();
  seen.push(visible());
  const kind = document.querySelector("select");
  kind.value = "duplicate-key";
  kind.dispatchEvent(new Event("change", {bubbles: true}));
  seen.push(visible(), document.images.length, document.title, document.querySelector("h3 code").textContent.slice(0, 4) === "<img");
  document.body.dataset.seen = seen.join(", ");
});
</script>`

func TestPageInABrowser(t *testing.T) {
	dir := t.TempDir()
	page := filepath.Join(dir, "report.html")
	if err := os.WriteFile(page, []byte(strings.Replace(written(t, "html", hostile()), "</body>", visitor+"</body>", 1)), 0o644); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=" + filepath.Join(dir, "profile"), "--dump-dom", "file://" + page,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	dom, err := exec.CommandContext(t.Context(), "chromium", args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	// Two causes in the overview and below it, then the low one too, then one kind; no image, no script ran, and the markup reads as text.
	const want = `data-seen="2/2, 3/3, 1/1, 0, manifestfuzz report, true"`
	if got := regexp.MustCompile(`data-seen="[^"]*"`).Find(dom); string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
