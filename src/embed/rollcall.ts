import type { Client, IdentifyingRecorder } from '../client';

/* eslint-disable @typescript-eslint/no-unsafe-declaration-merging, @typescript-eslint/no-extraneous-class */

/** Every method of the typed client, and the recorder's `track`, `identify` and `flush`. */
export interface Rollcall extends Client, Pick<IdentifyingRecorder, 'track' | 'identify' | 'flush'> {}

/** A class as well, so that Nest can inject it by its type. */
export abstract class Rollcall {}
