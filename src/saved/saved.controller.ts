import { Body, Controller, Delete, Get, Param, Put, Query } from '@nestjs/common';
import { Endpoint, ErrorResponse } from '../operations/http/endpoint.decorator';
import { ApiTags } from '../operations/http/swagger';
import {
  SavedDefinition,
  SavedDeletion,
  SavedList,
  SavedPath,
  SavedReceipt,
  SavedSegment,
} from './saved.dto';
import { SavedService } from './saved.service';

@ApiTags('Segments')
@Controller('v1/saved-segments')
export class SavedController {
  constructor(private readonly saved: SavedService) {}

  @Put(':name')
  @Endpoint({
    role: 'admin',
    summary: 'Save a segment under a name',
    description:
      'Any segment or filter can then say `{"saved": name}`. Relative days stay relative. ' +
      'With `rollup`, it answers once the snapshot is built.',
    reply: SavedReceipt,
  })
  @ErrorResponse(412)
  saveSegment(@Param() path: SavedPath, @Body() definition: SavedDefinition): Promise<SavedReceipt> {
    return this.saved.saveSegment({ ...definition, ...path });
  }

  @Get()
  @Endpoint({ role: 'read', summary: 'List the saved segments', reply: SavedList })
  listSavedSegments(): Promise<SavedList> {
    return this.saved.listSavedSegments();
  }

  @Get(':name')
  @Endpoint({ role: 'read', summary: "A saved segment's definition and snapshot", reply: SavedSegment })
  @ErrorResponse(404)
  getSavedSegment(@Param() path: SavedPath): Promise<SavedSegment> {
    return this.saved.getSavedSegment(path);
  }

  @Delete(':name')
  @Endpoint({
    role: 'admin',
    summary: 'Delete a saved segment and its snapshot',
    description: 'Answers 409 while another saved segment refers to it.',
  })
  @ErrorResponse(412)
  deleteSavedSegment(@Param() path: SavedPath, @Query() query: SavedDeletion): Promise<void> {
    return this.saved.deleteSavedSegment({ ...query, ...path });
  }
}
