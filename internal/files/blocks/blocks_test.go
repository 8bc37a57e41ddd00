package blocks

import (
	"math/rand"
	"reflect"
	"strings"
	"testing"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

func whole(text string) (value any, err error) {
	data, err := yaml.YAMLToJSONStrict([]byte(text))
	if err == nil {
		err = kjson.Unmarshal(data, &value)
	}
	return value, err
}

const pod = `
# A comment.
kind: Pod
metadata:
  labels:
    on: "1"
    app.kubernetes.io/name: shop
spec:
  containers:
  - name: shop
    args:
      - --port=80
      - "a: b"
    env:
    - name: A
      value: |+
        one

  # Between two items.
    - {name: B, value: é}
  volumes: []
`

func agrees(t *testing.T, d *Decoder, text string) (cut bool) {
	t.Helper()
	got, ok := d.Mapping(text)
	if want, err := whole(text); ok && (err != nil || !reflect.DeepEqual(want, any(got))) {
		t.Fatalf("%q\nby blocks: %#v\nas a whole: %#v, %v", text, got, want, err)
	}
	return ok
}

func TestOnlyTheChangedLineIsDecoded(t *testing.T) {
	var decoded []string
	d := New(func(text string) (any, error) {
		decoded = append(decoded, text)
		return whole(text)
	})
	if !agrees(t, d, pod) {
		t.Fatal("an ordinary document was not cut")
	}
	decoded = nil
	agrees(t, d, strings.Replace(pod, "80", "81", 1))
	if want := []string{"      - --port=81\n"}; !reflect.DeepEqual(decoded, want) {
		t.Errorf("decoded %q, want %q", decoded, want)
	}
}

func TestBlocksThatDependOnOthersAreNotCut(t *testing.T) {
	for _, text := range []string{
		"a: &x 1\nb: *x\n", "a: \"1\nb: 2\"\n", "a: [1,\nb: 2]\n", "a: 1\na: 2\n", "a: 1\n<<: {b: 2}\n",
		"y: 1\ntrue: 2\n", "a: 1\n...\nb: 2\n", "# \x01\na: 1\n", "a: 1\u0085b: 2\n", "- a\n", "",
	} {
		if agrees(t, New(whole), text) {
			t.Errorf("%q was cut", text)
		}
	}
}

var splinters = []string{
	"\n", "\n\n", " ", "  ", "\t", "- ", "-", ": ", ":", "#", " #", `"`, "'", "|", ">", "|2", "[", "]", "{", "}", "&x ", "*x", "? ",
	"!!str ", "<<", "---", "...", "a: b", "\n  a:", "\n    - a", "\n- a", "\r", "%", ",", "no", "\\",
}

func TestDamagedDocumentsDecodeAsAWholeDoes(t *testing.T) {
	random, d, cuts := rand.New(rand.NewSource(1)), New(whole), 0
	for range 20000 {
		text := pod
		for range 1 + random.Intn(3) {
			at := random.Intn(len(text))
			text = text[:at] + splinters[random.Intn(len(splinters))] + text[min(at+random.Intn(3), len(text)):]
		}
		if agrees(t, d, text) {
			cuts++
		}
	}
	if cuts < 2000 {
		t.Errorf("only %d documents were cut", cuts)
	}
}

func FuzzBlocks(f *testing.F) {
	f.Add(pod)
	f.Fuzz(func(t *testing.T, text string) {
		// Keys such as 1 and "1" collide in a random order.
		first, _ := whole(text)
		for range 8 {
			if again, _ := whole(text); !reflect.DeepEqual(first, again) {
				return
			}
		}
		agrees(t, New(whole), text)
	})
}
