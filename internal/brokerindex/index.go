package brokerindex

// smallIDs bounds the ids that are found in a table. Clusters rarely have larger ones.
const smallIDs = 1 << 16

// An Index gives each broker id a position. The zero value is empty.
type Index struct {
	small []int32 // by id: one more than its position, or 0
	large map[int32]int32
	count int32
}

// Add gives the next position to a broker that has none yet, and returns it.
func (x *Index) Add(id int32) int32 {
	position := x.count
	x.count++
	if id < 0 || id >= smallIDs {
		if x.large == nil {
			x.large = map[int32]int32{}
		}
		x.large[id] = position
		return position
	}
	for len(x.small) <= int(id) {
		x.small = append(x.small, 0)
	}
	x.small[id] = position + 1
	return position
}

// Of returns a broker's position, and whether it has one.
func (x *Index) Of(id int32) (position int32, found bool) {
	if id >= 0 && int(id) < len(x.small) {
		return x.small[id] - 1, x.small[id] > 0
	}
	position, found = x.large[id]
	return position, found
}
