import { strToU8, zipSync } from 'fflate';
import { formatCount } from '../text/format';

const MAX_ROWS = 1_048_576;

const SCHEMAS = 'http://schemas.openxmlformats.org';
const [SHEETS, RELATIONS] = [
  `${SCHEMAS}/spreadsheetml/2006/main`,
  `${SCHEMAS}/officeDocument/2006/relationships`,
];
const MEDIA_TYPE = 'application/vnd.openxmlformats-officedocument.spreadsheetml';

const relation = (type: string, target: string): string =>
  `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">` +
  `<Relationship Id="one" Type="${RELATIONS}/${type}" Target="${target}"/></Relationships>`;

/** The least that a workbook needs around its one sheet. */
const FRAME = {
  '[Content_Types].xml':
    `<Types xmlns="${SCHEMAS}/package/2006/content-types">` +
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>' +
    `<Override PartName="/xl/workbook.xml" ContentType="${MEDIA_TYPE}.sheet.main+xml"/>` +
    `<Override PartName="/xl/worksheets/sheet1.xml" ContentType="${MEDIA_TYPE}.worksheet+xml"/></Types>`,
  '_rels/.rels': relation('officeDocument', 'xl/workbook.xml'),
  'xl/_rels/workbook.xml.rels': relation('worksheet', 'worksheets/sheet1.xml'),
  'xl/workbook.xml':
    `<workbook xmlns="${SHEETS}" xmlns:r="${RELATIONS}">` +
    '<sheets><sheet name="Users" sheetId="1" r:id="one"/></sheets></workbook>',
};

/** The format writes what XML cannot hold as `_x0007_`, so text that looks like that is escaped too. */
const escaped = (text: string): string =>
  text
    .replace(/[\p{Cc}\uFFFE\uFFFF]|_(?=x[\dA-Fa-f]{4}_)/gu, (letter) => {
      return `_x${letter.charCodeAt(0).toString(16).padStart(4, '0')}_`;
    })
    .replace(/[<>&]/g, (letter) => `&#${letter.charCodeAt(0)};`);

/** An Excel file of one column. Unlike a CSV, it can say that each cell is text, and no number or formula. */
export function workbookOf(cells: string[]): Blob {
  if (cells.length > MAX_ROWS) throw new RangeError(`A sheet holds only ${formatCount(MAX_ROWS)} rows`);
  // The format lets a sheet leave out its size and the numbers of its rows and cells, but many readers need them.
  const rows = cells.map(
    (text, index) =>
      `<row r="${index + 1}"><c r="A${index + 1}" t="inlineStr">` +
      `<is><t xml:space="preserve">${escaped(text)}</t></is></c></row>`,
  );
  const sheet = `<worksheet xmlns="${SHEETS}"><dimension ref="A1:A${cells.length}"/><sheetData>${rows.join('')}</sheetData></worksheet>`;
  const parts = Object.entries({ ...FRAME, 'xl/worksheets/sheet1.xml': sheet });
  const archive = zipSync(Object.fromEntries(parts.map(([path, xml]) => [path, strToU8(xml)])));
  return new Blob([archive], { type: `${MEDIA_TYPE}.sheet` });
}
