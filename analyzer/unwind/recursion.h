/* Deep recursion: crossing it without reading it all, and folding it for the record. */
#pragma once

#include "analyzer/unwind/walk.h"

/* How much of a stack is walked before a leap is tried, and how far from its root a leap lands. */
#define RECURSION_SAMPLE (32 * KIB)
#define UNEVEN_SAMPLE (96 * KIB)
#define RECURSION_LANDING (48 * KIB)
enum { MOST_KEPT_FRAMES = 256 };

/* If the walk's last frames repeat with a fixed stride, and still do so near the root of the stack, moves
 * `at` (the last frame's position) there and counts the frames between as omitted. Sets `tried` once it has
 * seen such a repetition. */
bool recursion_leap(struct process *process, struct walk *walk, struct position *at, bool *tried);

/* The same for a recursion with no stride, where its middle is expensive to fetch or is not in a specimen. It
 * lands on one of the recursion's return addresses whose chain is sound to the root. The frames between are
 * not counted. */
bool recursion_cross(struct process *process, struct walk *walk, struct position *at);

/* Cuts a long walk to MOST_KEPT_FRAMES: a few turns of each recursion stay, and the frames where it began. */
void recursion_fold(struct walk *walk);
