package drive

import (
	"context"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// guided shows a template's branches to Go's fuzzer, which sees only Go code.
type guided struct{ pipelines.Pipeline }

func (g guided) Render(ctx context.Context, request pipelines.Request) (*pipelines.Output, error) {
	output, err := g.Pipeline.Render(ctx, request)
	if err == nil {
		for _, branch := range output.Covered {
			signal(branch) //nolint:staticcheck // Its effect is on the fuzzer's counters.
		}
	}
	return output, err
}

// Reproduce keeps what the wrapped pipeline can do.
func (g guided) Reproduce(request pipelines.Request) string {
	if reproducer, ok := g.Pipeline.(pipelines.Reproducer); ok {
		return reproducer.Reproduce(request)
	}
	return ""
}

// signal runs a block of Go code that stands for a template's branch. The
// fuzzer counts how often each block runs, in powers of two, so 16 blocks
// at 8 counts make most new branches look new to it.
//
//go:noinline
func signal(branch int) (sum int) {
	for range 1 << (branch / 16 % 8) {
		switch branch % 16 {
		case 0:
			sum += 2
		case 1:
			sum += 3
		case 2:
			sum += 5
		case 3:
			sum += 7
		case 4:
			sum += 11
		case 5:
			sum += 13
		case 6:
			sum += 17
		case 7:
			sum += 19
		case 8:
			sum += 23
		case 9:
			sum += 29
		case 10:
			sum += 31
		case 11:
			sum += 37
		case 12:
			sum += 41
		case 13:
			sum += 43
		case 14:
			sum += 47
		default:
			sum++
		}
	}
	return sum
}
