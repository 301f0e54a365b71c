import type { JSX } from 'preact';
import type { Segment } from '../../../client';
import { saveFile } from '../parts/files';
import { NotDone } from '../parts/notices';
import { useAction } from '../service/action.hook';
import { api } from '../service/api';
import { useService } from '../service/service-context';
import { workbookOf } from './workbook';

type Format = 'csv' | 'xlsx' | 'ndjson';

interface Props {
  segment: Segment;
  unit?: string;
  subject: string;
}

async function fileOf({ segment, unit }: Props, format: Format): Promise<Blob> {
  if (unit !== undefined) return (await api.listUnits({ segment, unit, format: 'csv' })).blob();
  const response = await api.exportSegment({ segment, format: format === 'csv' ? 'csv' : 'ndjson' });
  if (format !== 'xlsx') return response.blob();
  const lines = (await response.text()).split('\n').slice(0, -1);
  return workbookOf(['user_id', ...lines.map((line) => (JSON.parse(line) as { userId: string }).userId)]);
}

export function Downloads(props: Props): JSX.Element {
  const { segment, unit, subject } = props;
  const { isBusy, failure, run } = useAction();
  const { userIds } = useService();
  const button = (format: Format, text: string): JSX.Element => (
    <button
      class={format === 'csv' ? 'primary' : undefined}
      aria-disabled={isBusy}
      onClick={() => run(async () => saveFile(await fileOf(props, format), subject, [segment, unit], format))}
    >
      {text}
    </button>
  );
  return (
    <>
      {button('csv', isBusy ? 'Downloading…' : 'Download CSV')}
      {userIds === 'string' && unit === undefined && (
        <>
          {button('xlsx', 'Excel')}
          {button('ndjson', 'NDJSON')}
          <p class="note whole-line">
            A spreadsheet reads <code>007</code> in a CSV as 7, and <code>+49</code> is written as{' '}
            <code>'+49</code> so that it is no formula. The Excel file keeps each id as text. NDJSON leaves it
            unaltered, for programs.
          </p>
        </>
      )}
      <NotDone outcome="Nothing was saved." failure={failure} />
    </>
  );
}
