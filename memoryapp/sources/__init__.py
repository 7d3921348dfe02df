"""Knowing a source again when it comes back: grown, forked, rewound or in part kept out."""
