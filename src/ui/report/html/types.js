// The shapes of the page's data, as walk.rs and overview.rs write it. This file is for the type checker alone.

/** @typedef {"same" | "differs" | "error" | "accepted" | "recorded"} Standing */
/** @typedef {"same" | "differs" | "known" | "omitted" | "unchecked" | "unreached" | "recorded"} State */
/** @typedef {"removed" | "added" | "changed" | "context"} Sign */
/** @typedef {[row: number, start: number, end: number]} Cells */
/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @typedef {object} Picture
 * @property {number} cols
 * @property {number[]} rows Places in the walk's rows.
 * @property {[foreground: string, background: string]} colours
 * @property {[row: number, col: number] | null} cursor
 * @property {Cells[]} changed
 * @property {Cells[]} older
 * @property {Cells[]} masked
 */

/**
 * @typedef {object} Stop
 * @property {number} number
 * @property {State} state
 * @property {string} time
 * @property {string} [name]
 * @property {string} last
 * @property {string} keys
 * @property {Picture} expected
 * @property {Picture | null} actual
 * @property {[expected: number | null, actual: number | null][]} pairs
 */

/**
 * @typedef {object} Finding
 * @property {number} step
 * @property {string} kind
 * @property {string} message
 * @property {string | null} subject
 * @property {{sign: Sign, text: string}[]} lines
 * @property {[Picture, Picture] | null} scrolled
 */

/** @typedef {{processor_ms: (number | null)[], memory_mb: number}} Cost */

/**
 * @typedef {object} Walk
 * @property {string[]} rows
 * @property {Stop[]} steps
 * @property {Finding[]} differences
 * @property {[recorded: Cost, now: Cost] | null} cost
 * @property {number} last_with_text
 * @property {number} left_out
 * @property {string | null} problem
 */

/**
 * @typedef {object} Recording
 * @property {string} name
 * @property {string} title
 * @property {Standing} standing
 * @property {string | null} gist
 * @property {number} steps
 * @property {number} checked
 * @property {boolean} retried
 * @property {string | null} elapsed
 * @property {string[]} notes
 * @property {string[]} hints
 * @property {number} omitted
 * @property {string} command
 * @property {{path: string, sha256: string | null} | null} program
 * @property {string | null} recordedProgram
 * @property {string[]} calls
 * @property {number} callCount
 */

/**
 * @typedef {object} Change
 * @property {string} id
 * @property {string} kind
 * @property {string} summary
 * @property {string} places
 * @property {string} recording The first that has it.
 * @property {number} step
 */

/**
 * @typedef {object} Overview
 * @property {Standing} standing
 * @property {string} summary
 * @property {boolean} isEntry
 * @property {[width: number, height: number]} cell
 * @property {Recording[]} recordings
 * @property {Change[]} changes
 */
