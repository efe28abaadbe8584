package main

import (
	"fmt"

	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// brokerTraffic is what a live broker receives and sends each second. Each is nil if
// no partition of the cluster has a rate that counts towards it.
type brokerTraffic struct {
	BytesIn  *int64 `json:"bytes_in,omitempty"`
	BytesOut *int64 `json:"bytes_out,omitempty"`
	// UnratedIn and UnratedOut count the partitions whose traffic each leaves out,
	// wholly or in part.
	UnratedIn  int `json:"unrated_in,omitempty"`
	UnratedOut int `json:"unrated_out,omitempty"`
}

func (t brokerTraffic) trafficCells() []string {
	return []string{sumCell(t.BytesIn, t.UnratedIn, "/s"), sumCell(t.BytesOut, t.UnratedOut, "/s")}
}

// sumCell spells a sum of bytes that leaves out so many unknown values.
func sumCell(sum *int64, unknown int, unit string) string {
	switch {
	case sum == nil || unknown > 0 && *sum == 0:
		return ""
	case unknown > 0:
		return "at least " + render.Bytes(*sum) + unit
	}
	return render.Bytes(*sum) + unit
}

// brokerDisk is a broker's room. Disk is nil if it is not known.
type brokerDisk struct {
	Disk    *partitions.Disk `json:"disk,omitempty"`
	LogDirs []logDirRow      `json:"log_dirs,omitempty"`
}

type logDirRow struct {
	Path string `json:"path"`
	partitions.Disk
}

func brokerDisks(snap partitions.Snapshot) map[int32]brokerDisk {
	disks := map[int32]brokerDisk{}
	for id, disk := range snap.Disks() {
		disks[id] = brokerDisk{Disk: &disk}
	}
	for _, dir := range snap.LogDirs {
		if d := disks[dir.Broker]; dir.TotalBytes > 0 {
			d.LogDirs = append(d.LogDirs, logDirRow{dir.Path, partitions.Disk{TotalBytes: dir.TotalBytes, UsableBytes: dir.UsableBytes}})
			disks[dir.Broker] = d
		}
	}
	return disks
}

// diskCells names a volume that is fuller than the whole, since one full volume stops
// its replicas however much room the others have.
func (d brokerDisk) diskCells() []string {
	if d.Disk == nil {
		return []string{"", ""}
	}
	whole, fullest := percentFull(*d.Disk), 0
	for _, dir := range d.LogDirs {
		fullest = max(fullest, percentFull(dir.Disk))
	}
	full := fmt.Sprintf("%d%%", whole)
	if fullest > whole+1 {
		full += fmt.Sprintf(" (one dir %d%%)", fullest)
	}
	return []string{render.Bytes(d.Disk.TotalBytes), full}
}

func percentFull(d partitions.Disk) int {
	return int(100 * float64(d.TotalBytes-d.UsableBytes) / float64(d.TotalBytes))
}
