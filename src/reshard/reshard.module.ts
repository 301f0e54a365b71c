import { Module } from '@nestjs/common';
import { StoreModule } from '../store/store.module';
import { DictionaryEntries } from '../store/base/dictionary/entries';
import { Contents } from './contents';
import { DestinationGuard } from './destination.guard';
import { DictionaryCopier } from '../store/kinds/dictionary-copier';
import { FlatSource } from './flat.source';

/** Either end of a copy. */
@Module({
  imports: [StoreModule],
  providers: [Contents, DestinationGuard, DictionaryCopier, DictionaryEntries, FlatSource],
})
export class ReshardModule {}
