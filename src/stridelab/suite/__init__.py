"""The versioned benchmark: which tasks each entrant plays, and how entrants are ranked."""
