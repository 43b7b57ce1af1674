// The run, as `src/html/data.rs` embeds it. Times are in seconds.

/**
 * @typedef {object} Metric
 * @property {string} name The unique name.
 * @property {string} title
 * @property {string} unit
 * @property {number | null} parent An index into `metrics`.
 * @property {number | null} total Null if it was not computed.
 * @property {"sum" | "min" | "max"} aggregation
 * @property {number[]} parts The series of a grid that make it up.
 */

/**
 * @typedef {object} Region
 * @property {string} name
 * @property {string} shortName
 * @property {string} owner The function that an OpenMP construct stands in, or empty.
 * @property {"run" | "comp" | "construct" | "mpi" | "omp" | "other"} class
 * @property {number} file An index into `files`.
 * @property {number} line 0 if unknown.
 * @property {number} endLine
 * @property {"timed" | "sampled" | "stopped"} fidelity
 */

/**
 * One process, or several where the run is large.
 * @typedef {object} Block
 * @property {string} name
 * @property {string} label
 * @property {string} host
 * @property {number[]} columns For each of its columns, the threads in it.
 */

/**
 * Exclusive values by call path and column. Columns are numbered through all blocks.
 * @typedef {object} Grid
 * @property {number} processesPerBlock
 * @property {number} threadsPerColumn
 * @property {Block[]} blocks
 * @property {{runs: number[], paths: number[], values: number[]}[]} series `runs` holds pairs of
 *   a column and the number of values that belong to it.
 */

/** @typedef {[from: number, to: number, messages: number, bytes: number]} Pair */

/**
 * @typedef {object} Matrix
 * @property {number} ranks
 * @property {number} ranksPerCell
 * @property {Pair[]} cells
 * @property {Pair[]} heaviest
 * @property {[messages: number, bytes: number]} outside
 */

/**
 * A table of the overview. A cell is a text, or a figure with its unit.
 * @typedef {object} Listing
 * @property {string} title
 * @property {string[]} headings
 * @property {{link: [path: number, metric: string] | null, cells: (string | [number, string])[]}[]} rows
 * @property {number} more How many rows are left out.
 */

/**
 * @typedef {object} Source
 * @property {Record<number, string>} lines
 * @property {Record<number, string | undefined>} sampled What samples found on a line.
 * @property {string} note
 */

/**
 * @typedef {object} Overview
 * @property {string} program
 * @property {number} wallTime
 * @property {string} size
 * @property {number} overhead
 * @property {string[]} incomplete
 * @property {string[]} standings
 * @property {string[]} cautions
 * @property {[string, string[]][]} facts
 * @property {{text: string, path: number, metric: string}[]} findings
 * @property {Listing[]} listings
 * @property {[string, number[]][]} efficiencies For each level: parallel, load balance and
 *   communication efficiency.
 */

/**
 * A row's longest waits or stretches of the critical path, in the order of time.
 * @typedef {object} PackedMarks
 * @property {number[]} gaps From the start of the one before.
 * @property {number[]} lengths
 * @property {number[]} states Of waits: an index into the timeline's `states`.
 * @property {(number | null)[]} causes Of waits: the row that was waited for.
 * @property {number[]} rest For equal parts of the run: the percentage that shorter marks cover.
 */

/**
 * A thread or a device's queue. Its blocks follow each other from time 0, and path 0 is idle. A mix
 * is 0 for a block in one path, -1 for a fork or join there, and otherwise 1 plus the activities'
 * percentages in base 101.
 * @typedef {object} PackedRow
 * @property {string} process
 * @property {string} name
 * @property {{lengths: number[], paths: number[], mixes: number[]}} blocks
 * @property {PackedMarks} waits
 * @property {PackedMarks} critical
 */

/**
 * Its times are in nanoseconds.
 * @typedef {object} Timeline
 * @property {number} end
 * @property {number} processStep One process in so many is shown.
 * @property {string[]} states
 * @property {PackedRow[]} rows
 * @property {[fromRow: number, sent: number, toRow: number, received: number][]} messages
 * @property {number} omittedMessages
 */

/**
 * @typedef {object} Run
 * @property {Overview} overview
 * @property {Metric[]} metrics Parents come first.
 * @property {Region[]} regions Region 0 stands for the whole run.
 * @property {string[]} files
 * @property {{parents: number[], regions: number[]}} paths Depth first; path 0 is the whole run.
 * @property {Grid} byPath
 * @property {Grid | null} wholeRun Finer than `byPath`, with all values on path 0.
 * @property {Matrix} matrix
 * @property {Timeline | null} timeline
 * @property {Record<string, Source | undefined>} sources
 */

/** @type {Run} */
export const run = JSON.parse(document.getElementById("data")?.textContent ?? "");
