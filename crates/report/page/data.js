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

/** @typedef {"" | "~" | ">" | "<"} Mark The sign of an exact value, an estimate or a bound. */

/**
 * Depth first; path 0 is the whole run.
 * @typedef {object} Paths
 * @property {number[]} parents
 * @property {number[]} regions
 * @property {Mark[]} marks Of times with callees.
 * @property {Mark[]} ownMarks
 * @property {number[]} stopped Those whose counts are lower bounds.
 * @property {Record<number, [file: number, line: number] | undefined>} callingLines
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
 * @property {Mark} mark Of its values with callees.
 * @property {Mark} ownMark
 * @property {string} [parameters] What tells it from others of its name.
 * @property {number} [kernelTime] A kernel's time on the device.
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
 * @typedef {{tone: "plain" | "strong" | "faint" | "alarm", lead: string, text: string}} Text
 * @typedef {{heights: number[], top: string, end: string}} Chart
 * @typedef {"name" | "path" | "source" | "figure" | "share"} Content
 * @typedef {{path: number | null, region: number, metric: string} | {spot: number}} Link
 * @typedef {{link: Link | null, cells: [text: string, value: number | null][]}} Row
 * @typedef {{columns: [heading: string, Content][], rows: Row[]}} Table
 * @typedef {{title: string, blocks: (Text | Chart | Table)[]}} Section
 */

/**
 * @typedef {{parallel: number, load_balance: number, communication: number}} Efficiency
 * @typedef {object} Time
 * @property {[level: string, Efficiency][] | null} efficiencies
 * @property {[serialisation: number, transfer: number] | null} network
 * @property {string | null} stretch What the efficiencies cover, unless that is all.
 * @property {string[]} remarks
 * @property {Section} hottest
 */

/**
 * A line, loop or call site. It holds a part of a region's value, or of one call path's, and is
 * known only as a sum over all threads. Those of a kind and metric come heaviest first.
 * @typedef {object} Spot
 * @property {"line" | "loop" | "call"} kind
 * @property {number} file An index into `files`.
 * @property {number} line
 * @property {number} endLine
 * @property {number | null} path
 * @property {number} region
 * @property {string} metric
 * @property {number} value
 * @property {Mark} mark
 * @property {string} aside What else is known of it, or empty.
 */

/**
 * @typedef {object} Finding
 * @property {string} text
 * @property {string} advice
 * @property {number} path
 * @property {string} metric
 * @property {number} file An index into `files`.
 * @property {number} line
 */

/** @typedef {{start: number, end: number, metrics: Record<string, number | undefined>}} Interval */

/**
 * How the values of some blocks divide among the intervals. Each list has a weight for each
 * interval, or none.
 * @typedef {object} Course
 * @property {Record<number, [time: number[], visits: number[]]>} tracks By call path.
 * @property {number[]} rest Of the other call paths.
 * @property {number[]} life Of the values without a call path.
 * @property {Record<string, number[] | undefined>} sums Of the metrics that are recorded over time.
 * @property {number[]} resident The largest resident size, in bytes.
 */

/**
 * @typedef {object} Courses
 * @property {number} blocksPerGroup Of `byPath`.
 * @property {Course[]} groups
 * @property {string[]} byVisits The metrics that divide as visits do, rather than as time.
 * @property {string[]} undivided
 */

/**
 * @typedef {object} Source
 * @property {Record<number, string>} lines
 * @property {string} note
 */

/**
 * @typedef {object} Overview
 * @property {string} program
 * @property {number} wallTime
 * @property {string} size
 * @property {number} overhead As a share of the measured time.
 * @property {string[]} incomplete
 * @property {[title: string, string[]]} standings
 * @property {Section[]} alarms
 * @property {Finding[]} findings
 * @property {Text[]} firstNotes
 * @property {[metric: string, colour: string][]} activities They divide all time among them.
 * @property {Time | null} time Null if nothing was timed but library calls.
 * @property {Section[]} work
 * @property {Section[]} resources
 * @property {Text[]} notes
 * @property {[string, string[]][]} facts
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
 * @property {[fromRow: number, sent: number, toRow: number, received: number, bytes: number][]} messages
 * @property {number} omittedMessages
 */

/**
 * @typedef {object} Run
 * @property {Overview} overview
 * @property {Metric[]} metrics Parents come first.
 * @property {Region[]} regions Region 0 stands for the whole run.
 * @property {string[]} files The first is empty.
 * @property {Spot[]} spots
 * @property {Paths} paths
 * @property {Grid} byPath
 * @property {Grid | null} wholeRun Finer than `byPath`, with all values on path 0.
 * @property {Matrix} matrix
 * @property {Interval[]} intervals In the order of time.
 * @property {Courses} [courses] Missing without several intervals.
 * @property {Timeline | null} timeline
 * @property {Record<string, Source | undefined> | null} sources Null if they were not wanted.
 */

/** @type {Run} */
export const run = JSON.parse(document.getElementById("data")?.textContent ?? "");
