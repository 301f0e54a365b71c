/** Gives a function that takes a client's bytes in order, and returns the commands that each chunk completes. */
export function commandReader() {
  let unread = '';
  return (bytes) => {
    unread += bytes.toString('latin1');
    const commands = [];
    for (let command; (command = firstCommand(unread)); unread = unread.slice(command.end)) {
      commands.push(command.words);
    }
    return commands;
  };
}

function firstCommand(text) {
  let end = 0;
  /** NaN if its line has not arrived whole. */
  const nextLength = () => {
    const [start, lineEnd] = [end + 1, text.indexOf('\r\n', end)];
    end = lineEnd + 2;
    return lineEnd < 0 ? NaN : Number(text.slice(start, lineEnd));
  };
  const words = [];
  for (const count = nextLength(); words.length !== count;) {
    const length = nextLength();
    if (!(end + length + 2 <= text.length)) return undefined;
    words.push(text.slice(end, end + length));
    end += length + 2;
  }
  return { words, end };
}
