package survey

// maxVisits bounds how often one traversal enters a record.
const maxVisits = 2

// A traversal goes down through records. One may hold itself, and merges lead to
// another in countless ways, of which only the first few tell anything new.
type traversal struct {
	depth  int
	visits map[*record]int
}

// enter reports whether to go into a record. If so, leave must follow.
func (t *traversal) enter(r *record) bool {
	if t.visits == nil {
		t.visits = map[*record]int{}
	}
	if r.busy || t.visits[r] == maxVisits {
		return false
	}
	t.visits[r]++
	t.depth++
	r.busy = true
	return true
}

func (t *traversal) leave(r *record) {
	r.busy = false
	if t.depth--; t.depth == 0 {
		clear(t.visits)
	}
}
