import { Module } from '@nestjs/common';
import { Settings } from '../config/settings';
import { LayoutModule } from '../layout/layout.module';
import { Dictionary } from '../store/base/dictionary/dictionary';
import { DictionaryEntries } from '../store/base/dictionary/entries';
import { DictionaryMender } from './dictionary.mender';
import { HashEntries } from './hash-entries';
import { IntegerIds } from './integer-ids';
import { UserIds } from './user-ids';

@Module({
  imports: [LayoutModule],
  providers: [
    HashEntries,
    IntegerIds,
    Dictionary,
    DictionaryEntries,
    DictionaryMender,
    {
      provide: UserIds,
      inject: [Settings, IntegerIds, Dictionary],
      useFactory: ({ userIds }: Settings, integers: IntegerIds, dictionary: Dictionary): UserIds =>
        userIds === 'string' ? dictionary : integers,
    },
  ],
  exports: [UserIds, IntegerIds, Dictionary, HashEntries],
})
export class UsersModule {}
